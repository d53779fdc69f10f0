package gatewright

deny contains "prod" if regex.match(`(?i)^prod`, input.arguments.target)

ask contains sprintf("outside-%s", [input.server]) if {
	some effect in input.effects
	effect.kind == "send"
	not endswith(effect.to, "@example.com")
}

ask contains "untested" if {
	input.tool == "release"
	not "run_tests" in input.session.did
}
