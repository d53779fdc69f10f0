// Checks Gatewright's checkpoints and proofs with Go's own packages, following docs/formats/receipts.md.
//
//	outsider VERIFIER_KEY FILE...
//
// A consistency proof must come after the checkpoint that it starts from. Prints one line a file.
package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

var (
	known note.Verifiers
	roots = map[int64]tlog.Hash{}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(line, prefix string) int64 {
	return must(strconv.ParseInt(strings.TrimPrefix(line, prefix), 10, 64))
}

func hashes(lines []string) (parsed []tlog.Hash) {
	for _, line := range lines {
		parsed = append(parsed, must(tlog.ParseHash(line)))
	}
	return parsed
}

func open(signed string) (int64, tlog.Hash) {
	lines := strings.Split(must(note.Open([]byte(signed), known)).Text, "\n")
	return number(lines[1], ""), must(tlog.ParseHash(lines[2]))
}

func check(content string) (err any) {
	defer func() {
		if failure := recover(); failure != nil {
			err = failure
		}
	}()
	front, signed, _ := strings.Cut(content, "\n\n")
	lines := strings.Split(front, "\n")
	switch {
	case lines[0] == "c2sp.org/tlog-proof@v1":
		size, root := open(signed)
		receipt := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra ")))
		return tlog.CheckRecord(hashes(lines[3:]), size, root, number(lines[2], "index "), tlog.RecordHash(receipt))
	case strings.HasPrefix(lines[0], "old "):
		size, root := open(signed)
		old := number(lines[0], "old ")
		return tlog.CheckTree(hashes(lines[1:]), size, root, old, roots[old])
	}
	size, root := open(content)
	roots[size] = root
	return nil
}

func main() {
	known = note.VerifierList(must(note.NewVerifier(os.Args[1])))
	for _, name := range os.Args[2:] {
		if err := check(string(must(os.ReadFile(name)))); err != nil {
			fmt.Println("failed:", err)
		} else {
			fmt.Println("ok")
		}
	}
}
