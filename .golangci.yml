version: "2"
linters:
  enable:
    - bodyclose
    - containedctx
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # Closing what was only read, and printing to the console, have no useful way to fail.
      exclude-functions: ["(io.Closer).Close", "(*os.File).Close", fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gosec:
      # The product's job is to run the user's commands, open their files, write reports that others can read,
      # draw seeded numbers and pack them.
      excludes: [G115, G204, G301, G302, G304, G306, G404, G702, G703]
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
