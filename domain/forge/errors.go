package forge

import (
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// ErrUnsupported is wrapped when the forge has no way to do what was asked.
var ErrUnsupported = errors.New("the forge cannot do that")

// throttle is the cause of an error that a rate limit led to.
type throttle struct{ until time.Time }

func (t throttle) Error() string { return "throttled until " + t.until.UTC().Format(time.RFC3339) }

// Throttled is the error for a rate limit that lasts until a time.
func Throttled(kind Kind, until time.Time) error {
	return fault.New(fault.ResourceExhausted, "%s's rate limit is spent until %s", kind.Name(), until.UTC().Format(time.RFC3339)).Because(throttle{until})
}

// ThrottledUntil reports whether an error is Throttled's, and when to ask again.
func ThrottledUntil(err error) (time.Time, bool) {
	cause, throttled := errors.AsType[throttle](err)
	return cause.until, throttled
}

// Failure is the error for any other request that failed. Action completes "could not", status is HTTP's, or zero when
// there was no answer, and said is the forge's or the network's explanation.
func Failure(kind Kind, action string, status int, said string) error {
	code, hint := fault.FailedPrecondition, ""
	switch {
	case status < 400 || status >= 500 || status == 408:
		code = fault.Unavailable
	case status == 401:
		code, hint = fault.PermissionDenied, "store a valid credential with: interlock secret set NAME"
	case status == 403:
		code, hint = fault.PermissionDenied, "see what the credential lacks with: interlock queue doctor"
	case status == 404 || status == 410:
		code = fault.NotFound
	}
	return fault.New(code, "could not %s on %s: %s", action, kind.Name(), text.Clip(said, 500)).Try("%s", hint)
}

// IsRefusal reports whether the forge clearly answered no, so that the request had no effect and waiting will not help.
func IsRefusal(err error) bool {
	return fault.Is(err, fault.FailedPrecondition) || fault.Is(err, fault.PermissionDenied) || IsMissing(err)
}

// IsMissing reports whether the forge lacks what was asked for: a thing that is gone, or a route that its edition lacks.
func IsMissing(err error) bool { return fault.Is(err, fault.NotFound) }

// UnlessMissing returns any other error.
func UnlessMissing(err error) error {
	if IsMissing(err) {
		return nil
	}
	return err
}

// ErrForgedDelivery is the answer to a webhook's call whose signature is missing or wrong.
var ErrForgedDelivery = fault.New(fault.Unauthenticated, "the delivery is not signed with the webhook's secret")
