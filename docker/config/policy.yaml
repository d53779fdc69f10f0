version: 1
extends: balanced
