% Part of v1.yaml. Never edit this.
changes(write; delete).
deny("asleep") :- match("night-job"), effect(Kind), changes(Kind).
