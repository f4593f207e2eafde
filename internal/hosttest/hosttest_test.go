package hosttest_test

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/interlock-mq/interlock/internal/hosttest"
)

func TestAReservedPortRefusesCallsUntilAProgramNamesIt(t *testing.T) {
	port, err := hosttest.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer port.Release()
	if _, err := net.Dial("tcp", port.Address.String()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a call got %v, want it refused", err)
	}
	listener, err := net.ListenTCP("tcp", port.Address)
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
}
