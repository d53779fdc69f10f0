# `cautious`, and refuses whatever no rule allows. Extend it with the allows that your agent needs.
version: 1
extends: cautious
default: deny
