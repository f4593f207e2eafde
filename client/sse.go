package client

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// serverSentData yields the data of each server-sent event, and nil for each comment, which is how a server pings.
// An event that the stream ends in the middle of is left out. An error is the last thing yielded.
func serverSentData(stream io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(stream)
		lines.Buffer(nil, maxResponseBytes)
		var data []byte
		for wanted := true; wanted; {
			if !lines.Scan() {
				if lines.Err() != nil {
					yield(nil, lines.Err())
				}
				return
			}
			switch field, value, hasColon := bytes.Cut(lines.Bytes(), []byte(":")); {
			case string(field) == "data":
				data = append(append(data, value...), '\n')
			case len(field) > 0:
			case hasColon:
				wanted = yield(nil, nil)
			default:
				wanted, data = len(bytes.TrimSpace(data)) == 0 || yield(data, nil), nil
			}
		}
	}
}
