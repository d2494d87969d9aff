package account

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math/big"
	"strings"
	"sync"

	"github.com/enstest/enstest/internal/feed"
)

// A ticket is what a cookie carries, so that the mock keeps nothing per reader.
type ticket struct {
	run      uint32
	serial   uint64
	spelling uint8
	kind     uint8
	perPage  uint8  // 0 when the client named none
	owner    uint32 // a checksum of the account's name
	place    uint32 // a checksum of the feed at the position
	position int64
	usable   int64 // Unix nanoseconds on the account's clock
	expires  int64
	earliest int64 // Unix time of a StartDate that the feed has not reached, or 0
}

const (
	nonceBytes  = 12
	sealedBytes = nonceBytes + 3 + 5*8 + 16
)

// The key is no secret, and a cookie grants nothing without a token. Sealing makes cookies opaque, and tells one that a
// client has altered from one that any mock has issued.
var sealer = sync.OnceValue(func() cipher.AEAD {
	block, _ := aes.NewCipher([]byte("enstest's cookie"))
	aead, _ := cipher.NewGCM(block) // neither can fail with a key of this size
	return aead
})

func (t ticket) seal() string {
	nonce := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(make([]byte, 0, sealedBytes), t.run), t.serial<<8|uint64(t.kind))
	plain := nonce[nonceBytes:]
	plain = append(plain, t.spelling, t.kind, t.perPage)
	for _, n := range [...]int64{int64(t.owner)<<32 | int64(t.place), t.position, t.usable, t.expires, t.earliest} {
		plain = binary.BigEndian.AppendUint64(plain, uint64(n))
	}
	return spell(t.spelling, sealer().Seal(nonce, nonce, plain, nil))
}

func open(cookie string) (ticket, bool) {
	sealed := make([]byte, sealedBytes)
	spelling, ok := unspell(cookie, sealed)
	if !ok {
		return ticket{}, false
	}
	plain, err := sealer().Open(sealed[nonceBytes:nonceBytes], sealed[:nonceBytes], sealed[nonceBytes:], nil)
	if err != nil || plain[0] != spelling || int(plain[1]) >= len(feed.Types) {
		return ticket{}, false
	}
	number := func(i int) int64 { return int64(binary.BigEndian.Uint64(plain[3+8*i:])) }
	return ticket{
		binary.BigEndian.Uint32(sealed), binary.BigEndian.Uint64(sealed[4:]) >> 8, spelling, plain[1], plain[2],
		uint32(number(0) >> 32), uint32(number(0)), number(1), number(2), number(3), number(4),
	}, true
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// place is the same for two runs that have the same feed up to the position.
func (a *Account) place(kind int, position int64) uint32 {
	if position == 0 {
		return checksum(a.Origin)
	}
	last := a.Feed.Header(kind, position-1)
	return checksum(a.Origin) ^ checksum(last.ID) ^ uint32(last.Date.Unix())
}

// Inspect returns the index of a cookie's event type, which is that of orders if no mock issued it, and whether an
// earlier run of this account did. The account may be nil.
func (a *Account) Inspect(cookie string) (kind int, otherRun bool) {
	held, genuine := open(cookie)
	return int(held.kind), genuine && a != nil && held.run != a.run && held.owner == checksum(a.Name)
}

// honours reports whether a cookie of another run means here exactly what it meant there.
func (a *Account) honours(held ticket, end int64) bool {
	_, longest := a.Tuning().BackOff.Bounds()
	return held.owner == checksum(a.Name) && held.position >= 0 && held.position <= end &&
		held.place == a.place(int(held.kind), held.position) && held.usable <= a.Clock.Now().Add(longest).UnixNano()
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
