package certs

import (
	"errors"
	"fmt"
	"time"
)

// The keys of the Secret. Replicas of different versions share it, so a change
// of meaning needs a new format.
const (
	format = "1"

	keyFormat      = "format"
	keyCurrentCert = "current.crt"
	keyCurrentKey  = "current.key"
	keyNextCert    = "next.crt"
	keyNextKey     = "next.key"
	keyPrevious    = "previous.crt"
	keySince       = "since"
)

// errLost marks a Secret that is ours to write but holds no usable state.
var errLost = errors.New("its CA is missing or damaged")

func encodeState(s state) (data map[string][]byte, err error) {
	data = map[string][]byte{keyFormat: []byte(format)}
	if data[keyCurrentCert], data[keyCurrentKey], err = s.current.encode(); err != nil {
		return nil, err
	}
	if s.next != nil {
		if data[keyNextCert], data[keyNextKey], err = s.next.encode(); err != nil {
			return nil, err
		}
	}
	if len(s.previous) > 0 {
		data[keyPrevious] = encodeCerts(s.previous...)
	}
	if !s.since.IsZero() && (s.next != nil || len(s.previous) > 0) {
		data[keySince] = []byte(s.since.UTC().Format(time.RFC3339Nano))
	}
	return data, nil
}

// decodeState returns errLost where the data may be overwritten, and any other
// error where it belongs to someone else.
func decodeState(data map[string][]byte) (s state, err error) {
	switch found, ok := data[keyFormat]; {
	case !ok && len(data) > 0 && data[keyCurrentKey] == nil:
		return state{}, errors.New("it holds other data; delete it, or name another with --ca-secret")
	case ok && string(found) != format:
		return state{}, fmt.Errorf("it has format %.20q and this version reads only %q; upgrade, or delete it", found, format)
	case !ok:
		return state{}, errLost
	}
	if s.current, err = decodeAuthority(data[keyCurrentCert], data[keyCurrentKey]); err != nil {
		return state{}, fmt.Errorf("%w: %s: %w", errLost, keyCurrentCert, err)
	}
	if data[keyNextCert] != nil {
		if s.next, err = decodeAuthority(data[keyNextCert], data[keyNextKey]); err != nil {
			return state{}, fmt.Errorf("%w: %s: %w", errLost, keyNextCert, err)
		}
	}
	if data[keySince] != nil {
		if s.since, err = time.Parse(time.RFC3339Nano, string(data[keySince])); err != nil {
			return state{}, fmt.Errorf("%w: %s is not a time", errLost, keySince)
		}
	}
	s.previous = decodeCerts(data[keyPrevious])
	return s, nil
}

// CheckSecret returns why a replica could not use the data of a CA Secret as it is, or nil.
func CheckSecret(data map[string][]byte) error {
	_, err := decodeState(data)
	return err
}
