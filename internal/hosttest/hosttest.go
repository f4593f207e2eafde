// Package hosttest lets tests that run side by side share the machine's ports and files without races.
package hosttest

import (
	"errors"
	"net"
	"os"
	"syscall"
)

// Port is a loopback port where nothing listens. Until it is released, only a program that names it can take it.
type Port struct {
	Address *net.TCPAddr
	ends    [2]net.Conn
}

// ReservePort holds a port by a connection that outlives its listener.
func ReservePort() (port Port, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return port, err
	}
	port.Address, _ = listener.Addr().(*net.TCPAddr)
	if port.ends[0], err = net.Dial("tcp", port.Address.String()); err == nil {
		port.ends[1], err = listener.Accept()
	}
	return port, errors.Join(err, listener.Close())
}

// Release gives the port back.
func (p Port) Release() {
	for _, end := range p.ends {
		if end != nil {
			_ = end.Close()
		}
	}
}

// WriteProgram writes a script that can be run at once. A process forked meanwhile would otherwise hold it open for
// writing, which forbids that.
func WriteProgram(path, script string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(script), 0o755)
}
