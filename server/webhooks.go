package server

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
)

// maxDeliveryBytes is less than forges may send, but a delivery that is turned away is only a hint lost.
const maxDeliveryBytes = 2 << 20

// receiveWebhook believes nothing in a delivery. It only has the queue read the forge sooner.
func (s *server) receiveWebhook(w http.ResponseWriter, r *http.Request) {
	body, err := readUpTo(w, r, maxDeliveryBytes)
	if err != nil {
		s.refuse(w, err)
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
