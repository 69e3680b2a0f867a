package textfile_test

import (
	"errors"
	"testing"

	"github.com/injector/injector/internal/core/textfile"
)

func TestDecode(t *testing.T) {
	const want = "é\n😀"
	for name, data := range map[string]string{
		"clean":         want,
		"BOM and CRLF":  "\uFEFFé\r\n😀",
		"CR":            "é\r😀",
		"UTF-16 LE":     "\xFF\xFE\xE9\x00\r\x00\n\x00\x3D\xD8\x00\xDE",
		"UTF-16 BE":     "\xFE\xFF\x00\xE9\x00\n\xD8\x3D\xDE\x00",
		"UTF-16 no BOM": "\xE9\x00\n\x00\x3D\xD8\x00\xDE",
	} {
		if got, err := textfile.Decode([]byte(data)); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotTextIsRefusedWithItsLine(t *testing.T) {
	for name, data := range map[string]string{
		"Latin-1":        "a:\nZ\xFCrich",
		"a zero byte":    "a:\n\x00",
		"UTF-16 cut":     "\xFF\xFE\n\x00a",
		"half of a pair": "\xFF\xFE\n\x00\x3D\xD8a\x00",
	} {
		_, err := textfile.Decode([]byte(data))
		if fault, ok := errors.AsType[*textfile.Error](err); !ok || fault.Line != 2 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
