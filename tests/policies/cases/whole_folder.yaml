# A rule on the server's own folder does not take every word for a file in it.
version: 1
default: allow
rules:
  - {id: read-only, deny: {effect: write, path: ~/work/**}, unless: {path: ~/work/out/**}}
  - {id: unborn, deny: {path: ~/work/unborn}}

tests:
  - name: an option beside the path
    calls: [{tool: write_file, args: {path: out/a.txt, content: x, encoding: utf-8}}]
    expect: allow
  - name: a word that is a file there
    calls: [{tool: write_file, args: {path: out/a.txt, content: x, backup: docs}}]
    expect: deny
  - name: a word that a rule singles out
    calls: [{tool: get_thing, args: {name: unborn}}]
    expect: deny
  - name: a word, when nothing else says where it writes
    calls: [{tool: save_thing, args: {name: Makefile}}]
    expect: deny
