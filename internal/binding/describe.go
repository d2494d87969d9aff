package binding

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// Wire implements [Format].
func (f *File) Wire() protocol.Wire { return f.wire }

// describe works out what the format cannot say, and its own names for the rest.
func (f *File) describe() protocol.Wire {
	w := protocol.Wire{Names: protocol.Names{}, Shapes: map[protocol.Code]string{}, MaxPerPage: f.maxPerPage, Lacks: []string{protocol.WholeSeconds}}
	for _, part := range []string{"page", "fault", protocol.GetEvents, protocol.GetMore, "event"} {
		samples := append(f.messages[part].samples(), map[string]*sample{"event": f.event}[part])
		for _, name := range allowed(part) {
			switch value := find(name, samples...); {
			case value != nil && len(name) > len("Message") && !strings.Contains(name, "."): // shorter names are ordinary words too
				w.Names[name] = cmp.Or(w.Names[name], strings.TrimLeft(value.name, "@#"), name)
			case value != nil || part == "event":
			case part == protocol.GetMore:
				w.Lacks = append(w.Lacks, name+" in GetMore")
			default:
				w.Lacks = append(w.Lacks, name)
			}
		}
	}
	for _, operation := range operations {
		if request := f.messages[operation]; request == nil {
			w.Lacks = append(w.Lacks, operation)
		} else {
			w.Names[operation] = f.title(operation)
		}
	}
	if find("MatchString", f.messages[protocol.GetSupportedEventTypes].samples()...) == nil {
		w.Lacks = append(w.Lacks, "MatchString")
	}
	if f.ownToken {
		w.Lacks = append(w.Lacks, protocol.BasicAuthentication)
	}
	if !w.Has("TimeToLive") && !f.codes[protocol.ExpiredPagingCookie].listed && !f.codes[protocol.InvalidPagingCookie].listed {
		w.Lacks = append(w.Lacks, protocol.Expiry)
	}
	for code, own := range f.codes {
		if w.Names[string(code)] = own.code.String(); !w.Has("Code") {
			w.Names[string(code)] = fmt.Sprint("HTTP ", own.status)
		}
		w.Shapes[code] = fmt.Sprint(own.status, " ", w.Names[string(code)])
	}
	f.event.walk("", func(path string, value *sample) {
		if value.variable == "EventId" {
			w.Names["EventId"] = strings.NewReplacer(`\`, "", "@", "").Replace(path)
		}
	})
	unit := func(part, name string) (unit time.Duration) {
		for _, s := range f.messages[part].samples() {
			s.walk("", func(_ string, value *sample) {
				if value.variable == name {
					unit = max(unit, value.conversion.unit)
				}
			})
		}
		return unit
	}
	w.BackOffUnit, w.LifeUnit, w.RetryUnit = unit("page", "BackOffTime"), unit("page", "TimeToLive"), unit("fault", "RetryAfter")
	w.DateUnit = unit(protocol.GetEvents, "StartDate")
	return w
}

// title names an operation as its users know it: by its element, or else by its method and path.
func (f *File) title(operation string) string {
	request := f.messages[operation]
	if request.isXML() && request.body != nil {
		return request.body.parts[0].name
	}
	title := request.method + " " + cmp.Or(request.showPath(), "/")
	if more := f.messages[protocol.GetMore]; operation == protocol.GetEvents && title == more.method+" "+cmp.Or(more.showPath(), "/") {
		return title + " with no " + cmp.Or(find("PagingCookie", more.samples()...).name, "cookie")
	}
	return title
}

func (m *message) showPath() (path string) {
	for _, segment := range m.path.parts {
		if path += "/" + segment.constant.Str; segment.variable != "" {
			path += segment.before + "{" + segment.variable + "}" + segment.after
		}
	}
	return path
}
