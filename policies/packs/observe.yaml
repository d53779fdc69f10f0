# Refuses nothing but attempts on the gateway's own controls, and changes nothing that a server says.
# Each receipt records, under `observed`, what `balanced` would have said.
version: 1
extends: balanced
mode: observe
