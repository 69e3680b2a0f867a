package certs

// CheckSecret returns why a replica could not use the data of a CA Secret as it is, or nil.
func CheckSecret(data map[string][]byte) error {
	_, err := decodeState(data)
	return err
}
