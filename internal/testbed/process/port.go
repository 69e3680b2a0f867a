package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// The range lies below the ports that Linux and macOS give to outgoing
// connections, so none of those takes a port while its server restarts.
const (
	firstPort = 15000
	portCount = 15000
)

// Port is a TCP port on 127.0.0.1 that no other caller of ReservePort, in any
// process, gets until it is released. Keep the value for as long as it is in use.
type Port struct {
	Number int
	// lock is the UDP port of the same number: the kernel gives it to one
	// process at a time, and frees it when that process ends.
	lock *net.UDPConn
}

// ReservePort finds a free port.
func ReservePort() (Port, error) {
	loopback := net.IPv4(127, 0, 0, 1)
	var last error
	for range 100 {
		number := firstPort + rand.IntN(portCount)
		lock, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback, Port: number})
		if err != nil {
			last = err
			continue
		}
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback, Port: number})
		if err != nil {
			last = errors.Join(err, lock.Close())
			continue
		}
		return Port{Number: number, lock: lock}, listener.Close()
	}
	return Port{}, fmt.Errorf("find a free port: %w", last)
}

// Addr returns the port as 127.0.0.1:NUMBER.
func (p Port) Addr() string { return p.lock.LocalAddr().String() }

// Release gives the port back.
func (p Port) Release() {
	_ = p.lock.Close() // fails only if it was released before
}
