package protocol

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Code names a fault.
type Code string

// The faults that a service can answer.
const (
	InvalidParameter     Code = "InvalidParameter"
	UnsupportedEventType Code = "UnsupportedEventType"
	InvalidPagingCookie  Code = "InvalidPagingCookie"
	AccessDenied         Code = "AccessDenied"
	ExpiredPagingCookie  Code = "ExpiredPagingCookie"
	BackOffNotElapsed    Code = "BackOffNotElapsed"
	Throttled            Code = "Throttled"
	InternalError        Code = "InternalError"
	ServiceUnavailable   Code = "ServiceUnavailable"
)

// The faults that only a service with rules of its own answers. Neither is a mistake of the client's.
const (
	ExpiredAccessToken Code = "ExpiredAccessToken"
	NotFound           Code = "NotFound"
)

// WrongAddress stands for a redirect or a 404 that is no fault of ENS: the URL leads to no endpoint.
const WrongAddress Code = "WrongAddress"

// Codes lists those of ENS. Where a format gives several one shape, the earlier is the safer to act on.
var Codes = []Code{
	ExpiredPagingCookie, InvalidPagingCookie, Throttled, BackOffNotElapsed, ServiceUnavailable, InternalError, InvalidParameter, UnsupportedEventType, AccessDenied,
}

// HTTPStatus is the status that carries the fault in the JSON binding.
func (c Code) HTTPStatus() int {
	switch c {
	case InvalidParameter, UnsupportedEventType, InvalidPagingCookie:
		return http.StatusBadRequest
	case AccessDenied:
		return http.StatusUnauthorized
	case ExpiredAccessToken:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case ExpiredPagingCookie:
		return http.StatusGone
	case BackOffNotElapsed, Throttled:
		return http.StatusTooManyRequests
	case ServiceUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Known reports whether the code is one of the protocol's.
func (c Code) Known() bool { return slices.Contains(Codes, c) }

// DeadCookie reports whether the read must be opened again with GetEvents (A7).
func (c Code) DeadCookie() bool {
	return c == ExpiredPagingCookie || c == InvalidPagingCookie
}

// Permanent reports whether the request itself is wrong, so that repeating it cannot help.
func (c Code) Permanent() bool {
	return c == InvalidParameter || c == UnsupportedEventType || c == AccessDenied || c == WrongAddress
}

// Error is a fault that the service answered.
type Error struct {
	Code    Code
	Message string
	// RetryAfter comes with BackOffNotElapsed and Throttled.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Invalid returns an InvalidParameter fault.
func Invalid(format string, args ...any) error {
	return &Error{Code: InvalidParameter, Message: fmt.Sprintf(format, args...)}
}

// FaultOf returns the fault in err. It is the zero Error when there is none, as after a network failure.
func FaultOf(err error) Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return *fault
	}
	return Error{}
}

// ErrMalformed marks a reply that arrived whole but does not follow the binding.
var ErrMalformed = errors.New("malformed reply")
