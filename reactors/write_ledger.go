package reactors

import (
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
)

// writeLedger counts writes to forges by credential, since all the queues that use one share its allowance.
type writeLedger struct {
	mu    sync.Mutex
	spent map[account]forge.Writes
}

type account struct{ tenant, credential string }

func (f *follower) account() account { return account{f.key.Tenant, f.state.Remote.Credential} }

func (f *follower) spendWrite() {
	f.writes.mu.Lock()
	defer f.writes.mu.Unlock()
	f.writes.spent[f.account()] = f.writes.spent[f.account()].With(time.Now())
}

func (f *follower) affordsFeedback(dispensable bool) bool {
	f.writes.mu.Lock()
	defer f.writes.mu.Unlock()
	return f.writes.spent[f.account()].Afford(f.state.ForgeKind(), dispensable, time.Now())
}
