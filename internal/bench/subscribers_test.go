package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	decisionSpacing = 100 * time.Millisecond
	trainChanges    = 20
	// trainPolicy keeps eight candidates in every picture.
	trainPolicy = silentCheck + "mode: speculative\nslots: 8"
)

// busyTrain is a server with a full train, and subscribers who ask of it what "interlock queue watch" does.
type busyTrain struct {
	waitingLine
	database    *site
	subscribers []subscriber
}

// broadcast is the pictures of a run of decisions, and the time that each took to reach each subscriber.
type broadcast struct {
	pictures [][]byte
	delays   []time.Duration
}

// BenchmarkSubscribers takes its sizes from INTERLOCK_BENCH_SUBSCRIBERS and INTERLOCK_BENCH_DECISIONS.
func BenchmarkSubscribers(b *testing.B) {
	subscribers, decisions := size(b, "INTERLOCK_BENCH_SUBSCRIBERS", 1000), size(b, "INTERLOCK_BENCH_DECISIONS", 200)
	t := newBusyTrain(b)
	t.subscribe(b, 1, decisions)
	_, fewTransactions := t.run(b, decisions)
	t.subscribe(b, subscribers, decisions)
	served, transactions := t.run(b, decisions)
	bare := broadcastBare(b, served.pictures, subscribers)
	work := fmt.Sprintf("Append to delivery, %d subscribers, %d bytes", subscribers, len(served.pictures[0]))
	report(b, figure{work + ", median", "ms", median(served.delays), "a bare broadcast", median(bare.delays), target{}})
	report(b, figure{work + ", p99", "ms", percentile(served.delays, 99), "a bare broadcast", percentile(bare.delays, 99), under(250)})
	// The server's timers and the batching of its readers vary the count by a few percent.
	report(b, figure{fmt.Sprintf("Postgres during %d decisions", decisions), "transactions", transactions, "with 1 subscriber", fewTransactions, atMostTimes(1.1)})
}

func newBusyTrain(b *testing.B) *busyTrain {
	t := &busyTrain{database: newSite(b)}
	t.waitingLine = waitingLine{install(b, "--database-url", t.database.pool.Config().ConnString()), gittest.NewRemote(b)}
	_, err := t.api.CreateQueue(b.Context(), client.CreateQueueInput{Name: lineQueue, Repo: t.remote.Path, Target: "main", Policy: client.PolicyInput{File: new(trainPolicy)}})
	must(b, err)
	t.fill(b, trainChanges)
	return t
}

// subscribe adds sockets, each with a token of its own, until so many have had their first picture.
func (t *busyTrain) subscribe(b *testing.B, subscribers, decisions int) {
	request := operationRequest(b, "client/operations", "followTrain", lineQueue)
	for len(t.subscribers) < subscribers {
		token, err := t.api.CreateToken(b.Context(), client.CreateTokenInput{Name: fmt.Sprint("viewer-", len(t.subscribers)), Role: new(client.RoleViewer)})
		must(b, err)
		socket := dialSocket(b, t.url+"/graphql")
		must(b, socket.Write(b.Context(), websocket.MessageText, fmt.Appendf(nil, `{"type":"connection_init","payload":{"Authorization":"Bearer %s"}}`, token.Bearer)))
		must(b, socket.Write(b.Context(), websocket.MessageText, fmt.Appendf(nil, `{"type":"subscribe","id":"1","payload":%s}`, request)))
		added := newSubscriber(b, socket, decisions, len(t.subscribers) == 0)
		must(b, (<-added).err)
		t.subscribers = append(t.subscribers, added)
	}
}

// run also counts Postgres's transactions meanwhile. Each decision changes the priority of the last item.
func (t *busyTrain) run(b *testing.B, decisions int) (_ broadcast, transactions float64) {
	<-time.After(statisticsLag)
	before := t.database.transactions(b)
	last, priorities := fmt.Sprint("waiting-", trainChanges-1), []client.Priority{client.PriorityHigh, client.PriorityNormal}
	served := timeBroadcast(b, t.subscribers, decisions, func(i int) string {
		answer, err := t.api.PrioritizeItem(b.Context(), client.PrioritizeItemInput{Queue: lineQueue, Item: last, Priority: priorities[i%2]})
		must(b, err)
		return answer.Position
	})
	<-time.After(statisticsLag)
	return served, float64(t.database.transactions(b) - before)
}

// broadcastBare sends the same bytes at the same pace, from a handler in this process that does nothing else.
func broadcastBare(b *testing.B, pictures [][]byte, subscribers int) broadcast {
	due := make([]chan struct{}, len(pictures))
	for i := range due {
		due[i] = make(chan struct{})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		for i := 0; err == nil && i < len(pictures); i++ {
			<-due[i]
			err = socket.Write(context.Background(), websocket.MessageText, pictures[i])
		}
		if err == nil {
			<-socket.CloseRead(context.Background()).Done()
		}
	}))
	b.Cleanup(server.Close)
	all := make([]subscriber, subscribers)
	for i := range all {
		all[i] = newSubscriber(b, dialSocket(b, server.URL), len(pictures), false)
	}
	return timeBroadcast(b, all, len(pictures), func(i int) string {
		close(due[i])
		return string(picturePosition.FindSubmatch(pictures[i])[1])
	})
}

// timeBroadcast counts each delay from when its decision was due, so a server that falls behind gains nothing by it.
// Every subscriber must get the picture at each position that decide returns, in order.
func timeBroadcast(b *testing.B, subscribers []subscriber, decisions int, decide func(int) (position string)) (result broadcast) {
	began, positions := time.Now(), make([]string, decisions)
	dueAt := func(i int) time.Time { return began.Add(time.Duration(i+1) * decisionSpacing) }
	for i := range positions {
		<-time.After(time.Until(dueAt(i)))
		positions[i] = decide(i)
	}
	for i, position := range positions {
		for _, deliveries := range subscribers {
			delivered := <-deliveries
			if must(b, delivered.err); delivered.position != position {
				b.Fatalf("picture %d is at %s, want %s", i, delivered.position, position)
			}
			if result.delays = append(result.delays, delivered.at.Sub(dueAt(i))); delivered.picture != nil {
				result.pictures = append(result.pictures, delivered.picture)
			}
		}
	}
	return result
}

// subscriber has what one socket has received.
type subscriber <-chan delivery

type delivery struct {
	position string
	at       time.Time
	picture  []byte
	err      error
}

// newSubscriber reads a socket until the benchmark ends, with room for so many pictures that nobody has taken.
func newSubscriber(b *testing.B, socket *websocket.Conn, room int, keepsPictures bool) subscriber {
	deliveries := make(chan delivery, room+1)
	var reader conc.WaitGroup
	reader.Go(func() {
		var message bytes.Buffer
		for next := (delivery{}); next.err == nil && len(deliveries) <= room; deliveries <- next {
			next.position, next.err = nextPicture(context.Background(), socket, &message)
			if next.at = time.Now(); keepsPictures {
				next.picture = bytes.Clone(message.Bytes())
			}
		}
	})
	b.Cleanup(func() {
		_ = socket.CloseNow() // The server may have closed it.
		reader.Wait()
	})
	return deliveries
}

func dialSocket(b *testing.B, url string) *websocket.Conn {
	socket, _, err := websocket.Dial(b.Context(), url, &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}}) //nolint:bodyclose // The socket has taken it over.
	must(b, err)
	socket.SetReadLimit(-1)
	return socket
}

var picturePosition = regexp.MustCompile(`^\{"payload":\{"data":\{"train":\{"position":"(\w+)"`)

// nextPicture does not decode what it reads into message, since the subscribers share the machine with the server.
func nextPicture(ctx context.Context, socket *websocket.Conn, message *bytes.Buffer) (position string, err error) {
	for err == nil {
		message.Reset()
		var reader io.Reader
		if _, reader, err = socket.Reader(ctx); err == nil {
			_, err = message.ReadFrom(reader)
		}
		switch found := picturePosition.FindSubmatch(message.Bytes()[:min(message.Len(), 100)]); {
		case found != nil:
			return string(found[1]), err
		case err != nil || bytes.Contains(message.Bytes(), []byte(`"type":"connection_ack"`)):
		case bytes.Contains(message.Bytes(), []byte(`"type":"ping"`)):
			err = socket.Write(ctx, websocket.MessageText, []byte(`{"type":"pong"}`))
		default:
			err = fmt.Errorf("a subscriber got %.500s", message)
		}
	}
	return "", err
}
