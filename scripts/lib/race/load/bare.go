package main

import (
	"errors"
	"hash/crc32"
	"net"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

// bareLoop measures the least that a broker can cost here: one thread, blocking system calls, and no protocol.
// Each figure is that thread's CPU time in microseconds.
func bareLoop(o options) result {
	const chunk, chunks, requestSize, replySize, requests = 256 << 10, 2400, 200, 50, 50_000
	const kibibytes = chunk * chunks / 1024
	runtime.LockOSThread()
	file := must(os.CreateTemp(o.directory, "bare-"))
	check(os.Remove(file.Name()))
	log := int(file.Fd())
	ours, theirs := socketPair()
	buffer, peerBuffer := make([]byte, chunk), make([]byte, chunk)
	var sum uint32
	store := func(bytes []byte) {
		receive(ours, bytes)
		sum = crc32.Update(sum, castagnoli, bytes)
		send(log, bytes)
	}

	appending := timeTurns(chunks, func() { store(buffer) }, func() { send(theirs, peerBuffer) })
	var position int64
	sending := timeTurns(chunks, func() {
		for end := position + chunk; position < end; {
			transferred(syscall.Sendfile(ours, log, &position, int(end-position)))
		}
	}, func() { receive(theirs, peerBuffer) })
	answering := timeTurns(requests, func() {
		store(buffer[:requestSize])
		send(ours, buffer[:replySize])
	}, func() {
		send(theirs, peerBuffer[:requestSize])
		receive(theirs, peerBuffer[:replySize])
	})
	check(file.Close())
	return result{"append": appending / kibibytes, "send": sending / kibibytes, "request": answering / requests}
}

// timeTurns runs `peer` on another thread, as often as `turn` on this one.
func timeTurns(count int, turn, peer func()) float64 {
	done := make(chan struct{})
	go func() {
		for range count {
			peer()
		}
		close(done)
	}()
	before := threadTime()
	for range count {
		turn()
	}
	spent := threadTime() - before
	<-done
	return float64(spent) / float64(time.Microsecond)
}

func threadTime() time.Duration {
	const threadClock = 3 // CLOCK_THREAD_CPUTIME_ID
	var now syscall.Timespec
	if _, _, errno := syscall.Syscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&now)), 0); errno != 0 {
		check(errno)
	}
	return time.Duration(now.Nano())
}

// socketPair gives both ends of a loopback connection, as descriptors that block.
func socketPair() (int, int) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	detach := func(connection net.Conn) int {
		defer connection.Close()
		file := must(connection.(*net.TCPConn).File())
		defer file.Close()
		socket := must(syscall.Dup(int(file.Fd())))
		check(syscall.SetNonblock(socket, false))
		return socket
	}
	dialled := must(net.Dial("tcp", listener.Addr().String()))
	return detach(must(listener.Accept())), detach(dialled)
}

func receive(from int, into []byte) {
	for len(into) > 0 {
		into = into[transferred(syscall.Read(from, into)):]
	}
}

func send(to int, bytes []byte) {
	for len(bytes) > 0 {
		bytes = bytes[transferred(syscall.Write(to, bytes)):]
	}
}

func transferred(count int, err error) int {
	if errors.Is(err, syscall.EINTR) {
		return 0
	}
	return must(count, err)
}
