package commands

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// Throttled is the cause of a refusal for asking too often.
type Throttled struct{ RetryAfterSeconds int }

func (Throttled) Error() string { return "too many requests" }

type bucketID struct{ tenant, actor string }

// rates has a bucket for each tenant and actor, in this process's memory alone. A full one is as good as none.
type rates struct {
	mu      sync.Mutex
	buckets map[bucketID]*rate.Limiter
	sweptAt time.Time
}

// Spend counts one request against a token's rate limit. A whole minute's requests may come at once.
func (s *Service) Spend(token access.Token) error { return s.rates.spend(token, time.Now()) }

func (r *rates) spend(token access.Token, now time.Time) error {
	perMinute := token.RequestsPerMinute
	if perMinute == 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.sweptAt) > time.Minute {
		r.sweptAt = now
		maps.DeleteFunc(r.buckets, func(_ bucketID, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
	}
	key, perSecond := bucketID{token.Tenant, token.Actor}, float64(perMinute)/60
	if r.buckets[key] == nil || r.buckets[key].Burst() != perMinute {
		r.buckets[key] = rate.NewLimiter(rate.Limit(perSecond), perMinute)
	}
	if r.buckets[key].AllowN(now, 1) {
		return nil
	}
	wait := int(math.Ceil((1 - r.buckets[key].TokensAt(now)) / perSecond))
	return fault.New(fault.ResourceExhausted, "%s is over its rate limit of %s a minute", token.Actor, text.Count(perMinute, "request")).
		Try("wait %s; a subscription counts once, however long it lasts", text.Count(wait, "second")).Because(Throttled{wait})
}
