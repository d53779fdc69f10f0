losses:
  - loses: the chance to take it back, since it publishes a version
    instead: Check it with `--dry-run` or as a draft, and let the user publish it.
    commands:
      - npm|pnpm|yarn|bun|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|rye|deno|jsr|vsce|ovsx|maturin publish
      - yarn npm publish
      - twine upload
      - gem|nuget push
      - dotnet nuget push
      - pod trunk push
      - dart|flutter pub publish
      - mix hex.publish
      - mvn|mvnw ... deploy|release:perform
      - gradle|gradlew ... publish
      - goreleaser release !--snapshot
      - gh|glab release create !--draft|-d
  - loses: a published version that others depend on
    commands:
      - npm|pnpm|yarn unpublish
      - cargo|gem yank !--undo
