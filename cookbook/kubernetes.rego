package gatewright

applying if input.tool == "apply_manifest"

# Wherever in the manifest they stand: in a Pod, in a Deployment's template, or in a CronJob's.
containers contains container if {
	applying
	walk(input.arguments.manifest, [path, value])
	path[count(path) - 1] in {"containers", "initContainers", "ephemeralContainers"}
	some container in value
}

# A rule that looks for something bad is undefined, and so silent, on input of another shape.
deny contains "not-a-manifest" if {
	applying
	not is_object(object.get(input.arguments, "manifest", null))
}

deny contains "privileged-container" if {
	some container in containers
	container.securityContext.privileged
}

# Saying what is good, and denying the rest, also catches an image that is missing or is not a string.
deny contains "foreign-image" if {
	some container in containers
	not ours(container)
}

ask contains "production-namespace" if {
	applying
	input.arguments.manifest.metadata.namespace == "production"
}

ours(container) if {
	is_string(container.image)
	startswith(container.image, "registry.corp.example/")
}
