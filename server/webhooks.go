package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
)

// maxDeliveryBytes is less than forges may send, but a delivery that is turned away is only a hint lost.
const maxDeliveryBytes = 2 << 20

// receiveWebhook believes nothing in a delivery. It only has the queue read the forge sooner.
func (s *server) receiveWebhook(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxDeliveryBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		s.refuse(w, fault.New(fault.ResourceExhausted, "a delivery may have %d bytes", maxDeliveryBytes))
		return
	} else if err != nil {
		s.refuse(w, fault.New(fault.InvalidArgument, "the delivery could not be read"))
		return
	}
	key := queue.Key{Tenant: cmp.Or(r.PathValue("tenant"), access.DefaultTenant), Name: r.PathValue("queue")}
	delivery, err := s.commands.ReadDelivery(r.Context(), key, r.Header, body)
	switch {
	case err != nil:
		s.refuse(w, err)
	case s.hints.Offer(key, delivery):
		if s.hasCompany() {
			s.tell(r.Context(), signal{Queue: key, Delivery: delivery})
		}
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintln(w, "accepted")
	default:
		fmt.Fprintln(w, "already delivered")
	}
}
