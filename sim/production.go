package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/sim/rig"
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// mode is Interlock's own queue, with the default policy but for its mode and slots.
type mode planner.Mode

// production puts the queue in a world. A change's branch is named by its number.
type production struct {
	*world
	rig *rig.Rig
	// pending are the arrivals and results that the queue has yet to be told.
	pending []func() error
	running []productionRun
	// ejected are judged once the landings of the same instant are known.
	ejected []int
	alarm   time.Time
}

type productionRun struct {
	lease   string
	started float64
}

func (m mode) start(w *world) (scheduler, error) {
	r, err := rig.New(fmt.Sprintf("mode: %s\nslots: %d", policy.Spell(planner.Mode(m)), w.Slots), epoch)
	if err != nil {
		return nil, err
	}
	p := &production{world: w, rig: r}
	r.Watch = p.watch
	return p, nil
}

func changeNumber(branch string) int {
	number, err := strconv.Atoi(branch)
	if err != nil {
		panic("the simulator queued no branch " + branch)
	}
	return number
}

func (p *production) watch(payload event.Payload) {
	if e, failed := payload.(queue.ItemWasFailed); failed {
		p.ejected = append(p.ejected, changeNumber(p.rig.State.Item(e.Item).Change.Name))
	}
}

func (p *production) arrive(i int) {
	p.pending = append(p.pending, func() error { return p.rig.Enqueue(strconv.Itoa(i)) })
}

func (p *production) react() error {
	p.rig.Now = epoch.Add(time.Duration(p.now * float64(time.Minute)))
	for _, tell := range p.pending {
		if err := tell(); err != nil {
			return err
		}
	}
	p.pending = nil
	started, err := p.rig.React()
	if err != nil {
		return err
	}
	for _, branch := range p.rig.Git.Landed[len(p.waits):] {
		p.land(changeNumber(branch))
	}
	for _, i := range p.ejected {
		p.eject(i, p)
	}
	p.ejected = nil
	p.release()
	for _, job := range started {
		p.run(job)
	}
	if len(p.running) > p.Slots {
		return fmt.Errorf("the queue has %d runs in %d slots", len(p.running), p.Slots)
	}
	return p.setAlarm()
}

// release charges for the runs that have ended or been stopped.
func (p *production) release() {
	claims := p.rig.State.Claims()
	p.running = slices.DeleteFunc(p.running, func(run productionRun) bool {
		for i := range claims {
			if claims[i].Lease == run.lease {
				return false
			}
		}
		p.ciMinutes += p.now - run.started
		return true
	})
}

// run tests what git has in the job's commit, whatever the queue believes of it.
func (p *production) run(job work.Job) {
	var changes []int
	branches, _ := p.rig.Git.Above(job.Commit)
	for _, branch := range branches {
		changes = append(changes, changeNumber(branch))
	}
	passes, ends := p.test(changes)
	verdict, run := work.Failed, productionRun{job.Lease, p.now}
	if passes {
		verdict = work.Passed
	}
	p.running = append(p.running, run)
	p.schedule(ends, func() bool {
		held := slices.Contains(p.running, run)
		if held {
			p.pending = append(p.pending, func() error { return p.rig.Finish(job, verdict) })
		}
		return held
	})
}

func (p *production) setAlarm() error {
	deadline, timed := p.rig.NextDeadline()
	if timed && !deadline.Equal(p.alarm) {
		// A little late, since minutes do not hold every nanosecond.
		p.alarm = deadline
		p.schedule((deadline.Sub(epoch) + time.Millisecond).Minutes(), func() bool { return true })
	}
	if !timed && len(p.running) == 0 && p.rig.State.Line.Len() > 0 {
		return errors.New("the queue has changes in line, and is doing nothing")
	}
	return nil
}
