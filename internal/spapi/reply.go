package spapi

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/protocol"
)

func respond(status int, rate float64, write func([]byte) []byte) *binding.Response {
	header := http.Header{"X-Amzn-Requestid": {rand.Text()}}
	if rate > 0 {
		header["X-Amzn-Ratelimit-Limit"] = []string{strconv.FormatFloat(rate, 'f', -1, 64)}
	}
	return binding.JSON(status, header, write)
}

func encoded(value any) func([]byte) []byte {
	return func(dst []byte) []byte {
		written, _ := json.Marshal(value) // it is plain data
		return append(dst, written...)
	}
}

// Answer implements [binding.Format].
func (Format) Answer(request *binding.Request, reply *protocol.Reply, extra bool) *binding.Response {
	switch own := reply.Own.(type) {
	case grant:
		own.access.refreshToken = request.Token
		return respond(http.StatusOK, 0, encoded(map[string]any{
			"access_token": own.access.seal(), "refresh_token": request.Token, "token_type": "bearer", "expires_in": int(own.life.Seconds()),
		}))
	case []byte:
		return respond(http.StatusOK, reply.Rate, func(dst []byte) []byte { return fmt.Appendf(dst, `{"order":%s}`, own) })
	}
	return respond(http.StatusOK, reply.Rate, func(dst []byte) []byte {
		dst = binding.AppendEvents(append(dst, `{"orders":`...), reply.Events, extra)
		if reply.MorePagesAvailable {
			dst = fmt.Appendf(dst, `,"pagination":{"nextToken":"%s"}`, sealPaging(reply.PagingCookie.Value, request.Own.(*query).first))
		}
		name, end := "lastUpdatedBefore", reply.Own.(time.Time)
		if request.Manner == byCreation {
			name, end = "createdBefore", end.Add(-timeToConfirm)
		}
		if dst = fmt.Appendf(dst, `,"%s":"%s"}`, name, end.UTC().Format(time.RFC3339Nano)); extra {
			return binding.WithUnknownFields(dst)
		}
		return dst
	})
}

// Fault implements [binding.Format] (S7, S10). The token exchange has the faults of OAuth.
func (Format) Fault(request *binding.Request, fault protocol.Error) *binding.Response {
	status, code, message := fault.Code.HTTPStatus(), wire.Rename(string(fault.Code)), wire.Rename(fault.Message)
	switch {
	case request.Operation == tokenExchange && fault.Code == protocol.AccessDenied:
		return respond(http.StatusBadRequest, 0, encoded(map[string]string{"error": "invalid_grant", "error_description": "no account has this refresh_token"}))
	case request.Operation == tokenExchange:
		return respond(http.StatusBadRequest, 0, encoded(map[string]string{"error": "invalid_request", "error_description": message}))
	case request.Operation == protocol.NoOperation:
		status, code, message = http.StatusNotFound, string(protocol.NotFound), protocol.FaultOf(request.Err).Message
	case fault.Code == protocol.AccessDenied:
		status, message = http.StatusForbidden, "send an access token from "+tokenPath+" in x-amz-access-token"
	case fault.Code.DeadCookie():
		status = http.StatusBadRequest
	}
	return respond(status, 0, encoded(map[string]any{"errors": []map[string]string{{"code": code, "message": message, "details": ""}}}))
}
