package spapi

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"sync"
	"time"
)

// Both sorts of token carry their meaning, so the mock keeps nothing for either.

// The mark makes a paging token begin with + and /, and the padding makes it end with =, to show up a client that does not
// escape it (S11).
const pagingMark = "\xfb\xff\xbf"

// A firstPage is what a paging token remembers of the call that began its read.
type firstPage struct {
	// Fixed stands for the parameters that must stay the same from page to page (S3), and Included is as in a query.
	Fixed, Included uint32
}

func sealPaging(cookie string, first firstPage) string {
	token, _ := binary.Append([]byte(pagingMark), binary.BigEndian, first) // its size is fixed
	token = append(token, cookie...)
	if len(token)%3 == 0 {
		token = append(token, 0)
	}
	return base64.StdEncoding.EncodeToString(token)
}

// openPaging returns a token that is not genuine as the cookie, for the account to refuse.
func openPaging(token string) (cookie string, first firstPage, genuine bool) {
	raw, err := base64.StdEncoding.Strict().DecodeString(token)
	rest, marked := bytes.CutPrefix(raw, []byte(pagingMark))
	size, short := binary.Decode(rest, binary.BigEndian, &first)
	if err != nil || !marked || short != nil || size == len(rest) {
		return token, firstPage{}, false
	}
	return strings.TrimSuffix(string(rest[size:]), "\x00"), first, true
}

// An access is what an access token says.
type access struct {
	refreshToken string
	serial       uint64
	expires      time.Time
}

const accessPrefix = "Atza|"

// The key is no secret: it only keeps a refresh token from being read in a client's log.
var accessCipher = sync.OnceValue(func() cipher.AEAD {
	block, _ := aes.NewCipher([]byte("enstest's access"))
	aead, _ := cipher.NewGCMWithRandomNonce(block) // neither can fail with a key of this size
	return aead
})

func (a access) seal() string {
	plain := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, a.serial), uint64(a.expires.UnixNano()))
	return accessPrefix + base64.RawURLEncoding.EncodeToString(accessCipher().Seal(nil, nil, append(plain, a.refreshToken...), nil)) //nolint:gosec // the cipher draws its own nonce
}

// openAccess returns the zero access for a token that no mock issued.
func openAccess(token string) access {
	sealed, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, accessPrefix)) // what is no token fails below
	plain, err := accessCipher().Open(nil, nil, sealed, nil)
	if err != nil || len(plain) < 16 {
		return access{}
	}
	return access{string(plain[16:]), binary.BigEndian.Uint64(plain), time.Unix(0, int64(binary.BigEndian.Uint64(plain[8:])))}
}
