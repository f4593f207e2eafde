package audit_test

import (
	"bytes"
	"encoding/csv"
	"testing"

	"github.com/interlock-mq/interlock/audit"
)

func TestCellsStayText(t *testing.T) {
	const queueColumn, actorColumn, payloadColumn, positionColumn = 2, 5, 6, 7
	record := realRecords()[0]
	for name, isGuarded := range map[string]bool{
		"=1+1": true, "+1": true, "-1": true, "@SUM(A1)": true, "\t=1": true, "\u00a0=1": true, "＝1": true, "007": true, "1e5": true,
		"2030-01-31": true, "TRUE": true, "mar-1": true, "Sept2": true, "'quoted": true,
		"app": false, "marketing": false, "équipe": false, `a,"b"`: false, "": false,
	} {
		var out bytes.Buffer
		sheet := audit.NewCSV(&out)
		record.Queue, record.Actor = name, name
		must(0, sheet.Write(record))
		must(0, sheet.Close())
		row, want := must(csv.NewReader(&out).ReadAll())[1], name
		if isGuarded {
			want = "'" + name
		}
		if row[queueColumn] != want || row[actorColumn] != want {
			t.Errorf("%q is written as %q and %q, want %q", name, row[queueColumn], row[actorColumn], want)
		}
		if row[payloadColumn] != string(record.Payload) || row[positionColumn] != "'"+record.Position.String() {
			t.Errorf("the payload and the position are written as %q", row[payloadColumn:])
		}
	}
}
