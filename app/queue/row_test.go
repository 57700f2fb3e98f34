package queue_test

import (
	"testing"
	"time"

	"github.com/madebook/madebook/app/queue"
)

var start = time.UnixMilli(1_000_000)

func TestWhenARowRunsNext(t *testing.T) {
	t.Parallel()
	const second = 1000
	later := queue.Request{Priority: queue.Live, Delay: 3 * time.Second}
	served := queue.Pending{Requests: 1}
	retry := queue.Result{Next: start.Add(time.Second), NextPriority: queue.Backfill}
	for name, each := range map[string]struct {
		during   []queue.Request
		result   queue.Result
		hurry    queue.Hurry
		after    int64
		priority queue.Priority
	}{
		"all served":              {result: queue.Result{Served: served}, after: -start.UnixMilli()},
		"nothing served":          {priority: queue.Live},
		"a retry":                 {result: retry, after: second, priority: queue.Backfill},
		"a delayed request":       {[]queue.Request{later}, queue.Result{Served: served}, queue.Hurry{}, 3 * second, queue.Live},
		"a hurried request":       {[]queue.Request{later}, queue.Result{Served: served}, queue.Hurry{Now: true, Urgent: true}, 0, queue.Urgent},
		"a request and a retry":   {[]queue.Request{later}, retry, queue.Hurry{}, second, queue.Live},
		"the sooner of two holds": {[]queue.Request{{Priority: queue.Urgent}, later}, queue.Result{Served: served}, queue.Hurry{}, 0, queue.Urgent},
	} {
		var row queue.Row
		row.Add(queue.Request{Priority: queue.Live}, start)
		row.Take(start)
		for _, request := range each.during {
			row.Add(request, start)
		}
		row.Release(each.result, each.hurry, start)
		if after := row.ReadyAt - start.UnixMilli(); after != each.after || row.Priority != each.priority {
			t.Errorf("%s: ready after %d ms at priority %d, want %d and %d", name, after, row.Priority, each.after, each.priority)
		}
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	t.Parallel()
	backoff := queue.Backoff{First: time.Second, Limit: time.Minute}
	for failures, most := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 6: time.Minute, 1000: time.Minute} {
		if wait := backoff.After(failures); wait < most/2 || wait > most {
			t.Errorf("after %d failures it waits %s, want up to %s", failures, wait, most)
		}
	}
}
