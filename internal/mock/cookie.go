package mock

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"math/big"
	"strings"
)

// A ticket is what a cookie carries, so that the mock keeps nothing per reader.
type ticket struct {
	serial   uint64
	spelling uint8
	kind     uint8
	perPage  uint8 // 0 when the client named none
	position int64
	usable   int64 // nanoseconds on the account's clock
	expires  int64
	earliest int64 // Unix time of a StartDate that the feed has not reached, or 0
}

const (
	nonceBytes  = 12
	plainBytes  = 3 + 4*8
	sealedBytes = 8 + plainBytes + 16
)

// A sealer's key is random, so a cookie from another account or run is refused (A6).
type sealer struct{ aead cipher.AEAD }

func newSealer() sealer {
	key := make([]byte, 16)
	_, _ = rand.Read(key) // never fails
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCM(block) // neither can fail with a key of this size
	return sealer{aead}
}

func (s sealer) seal(t ticket) string {
	buffer := make([]byte, nonceBytes, nonceBytes+plainBytes+16)
	binary.BigEndian.PutUint64(buffer[nonceBytes-8:], t.serial)
	plain := buffer[nonceBytes:]
	plain = append(plain, t.spelling, t.kind, t.perPage)
	for _, n := range [...]int64{t.position, t.usable, t.expires, t.earliest} {
		plain = binary.BigEndian.AppendUint64(plain, uint64(n))
	}
	return spell(t.spelling, s.aead.Seal(buffer, buffer, plain, nil)[nonceBytes-8:]) //nolint:gosec // the nonce is the serial, which never repeats under one key
}

func (s sealer) open(cookie string) (ticket, bool) {
	buffer := make([]byte, nonceBytes-8+sealedBytes)
	sealed := buffer[nonceBytes-8:]
	spelling, ok := unspell(cookie, sealed)
	if !ok {
		return ticket{}, false
	}
	plain, err := s.aead.Open(buffer[nonceBytes:nonceBytes], buffer[:nonceBytes], buffer[nonceBytes:], nil)
	if err != nil || plain[0] != spelling {
		return ticket{}, false
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(plain[3+8*i:])) }
	return ticket{binary.BigEndian.Uint64(sealed), spelling, plain[1], plain[2], number(0), number(1), number(2), number(3)}, true
}

// Spellings of the same bytes. All but the first are awkward on purpose, within A6.
const (
	plainSpelling = iota
	digitsSpelling
	punctuationSpelling
	longSpelling
)

var spellingNames = [...]string{"plain", "digits", "punctuation", "long"}

var (
	plainEncoding = base64.RawURLEncoding.Strict()
	plainLength   = plainEncoding.EncodedLen(sealedBytes)
	// The text around the encoded bytes. Those come last in a long cookie, so cutting it anywhere loses some.
	affixes = [...]struct{ prefix, suffix string }{
		plainSpelling:       {"c", ""},
		punctuationSpelling: {`+/=%2B&amp;<a b="c">'\n`, `?#;%==`},
		longSpelling:        {strings.Repeat("L", 4096-plainLength), ""},
	}
)

func spell(spelling uint8, sealed []byte) string {
	if spelling == digitsSpelling {
		return "00" + new(big.Int).SetBytes(sealed).String()
	}
	var buffer [2 * sealedBytes]byte
	return string(append(plainEncoding.AppendEncode(append(buffer[:0], affixes[spelling].prefix...), sealed), affixes[spelling].suffix...))
}

// unspell fills sealed. It accepts only what spell writes.
func unspell(cookie string, sealed []byte) (spelling uint8, ok bool) {
	if strings.HasPrefix(cookie, "00") && len(cookie) < 3*sealedBytes {
		number, isNumber := new(big.Int).SetString(cookie, 10)
		return digitsSpelling, isNumber && number.BitLen() <= 8*sealedBytes && spell(digitsSpelling, number.FillBytes(sealed)) == cookie
	}
	for spelling, affix := range &affixes {
		encoded, hasPrefix := strings.CutPrefix(cookie, affix.prefix)
		encoded, hasSuffix := strings.CutSuffix(encoded, affix.suffix)
		if hasPrefix && hasSuffix && len(encoded) == plainLength && affix.prefix != "" {
			n, err := plainEncoding.Decode(sealed, []byte(encoded))
			return uint8(spelling), err == nil && n == sealedBytes
		}
	}
	return 0, false
}
