package reactors

import (
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// writeLedger counts writes to forges by credential, since all the queues that use one share its allowance.
type writeLedger struct {
	mu    sync.Mutex
	spent map[account]forge.Writes
}

type account struct{ tenant, credential string }

func (l *writeLedger) spend(on repo.Remote) {
	l.mu.Lock()
	defer l.mu.Unlock()
	by := account{on.Tenant, on.Credential}
	l.spent[by] = l.spent[by].With(time.Now())
}

func (l *writeLedger) affords(on repo.Remote, dispensable bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent[account{on.Tenant, on.Credential}].Afford(forge.Kind(on.Forge), dispensable, time.Now())
}

func (l *forgeLink) spendWrite() { l.writes.spend(l.state.Remote) }

func (f *follower) affordsFeedback(dispensable bool) bool {
	return f.writes.affords(f.state.Remote, dispensable)
}
