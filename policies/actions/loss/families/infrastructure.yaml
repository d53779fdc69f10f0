harmless:
  - terraform|tofu|terragrunt ... plan|show|validate|graph|fmt|output

losses:
  - loses: the infrastructure that it manages
    instead: Show the user the plan, and let them apply it.
    commands:
      - terraform|tofu|terragrunt ... destroy
      - terraform|tofu|terragrunt ... apply -destroy|--destroy|-replace|--replace|-auto-approve|--auto-approve
      - pulumi destroy|down
      - pulumi up -y|--yes|--skip-preview
      - serverless|sls|sst remove
      - azd down
      - ansible --args=*state=absent*,*rm?-r*|-a=*state=absent*,*rm?-r* !--check|-C
      - heroku pg:reset|pg:backups:restore
  - loses: the record of what infrastructure exists
    instead: Save it first, with `terraform state pull` or `pulumi stack export`.
    commands:
      - terraform|tofu|terragrunt state rm|push
      - terraform|tofu|terragrunt force-unlock|taint
      - pulumi stack rm
