harmless:
  - aws * delete-tags|delete-*-tagging|untag-*
  - aws * wait
  - aws sqs delete-message|delete-message-batch
  - gcloud config|components|topic
  - az config|extension|cache
  - az cdn|afd endpoint purge
  - rclone -n
  - mc --fake

losses:
  - loses: objects in cloud storage
    instead: List what it would remove first, with the command's dry run.
    commands:
      - aws s3 rm|rb
      - aws s3 sync --delete
      # A program is matched without the digits at its end, so `b` is b2.
      - gsutil|s5cmd|s3cmd|mc|azcopy|b rm|rb|del|remove
      - gsutil rsync -d
      - gcloud storage rm
      - gcloud storage rsync --delete-unmatched-destination-objects
      - mc mirror --remove
      - azcopy sync --delete-destination
      - rclone sync|bisync|deletefile|cleanup|dedupe
  - loses: a resource at a cloud or hosting service
    commands:
      # Many of their services have a name that reads as harmless, such as `logs`, `plan` or `elasticache`.
      - aws * delete-*|batch-delete-*|terminate-*|purge-*
      - az|gcloud ... delete|delete-batch|purge|destroy !describe|show|list|create|help|read
      - pscale|neon|neonctl|supabase branch|branches delete
      - cli* rrpurge|rrdelete
      - aws route53 change-resource-record-sets --change-batch=*"delete"*
      - aws kms schedule-key-deletion
      - aws * deregister-*|release-address|close-account|remove-account-*
      - az deployment ... create --mode=complete
      - doctl|linode-cli|hcloud|scw|vultr-cli|civo ... rm|del|rebuild
      - vercel|now rm|remove
      - vercel env|domains|dns|project|projects|blob rm|remove|del
      - railway down
      - fly|flyctl apps|volumes|volume|vol|machine|machines|m rm|remove
      - firebase database:remove|hosting:disable
      - vault secrets|auth disable
      - vault lease|token revoke -prefix|-mode=path
      - op item|document|vault rm|remove
      - gh|glab repo archive
      - gh run delete
      - gh|glab secret|variable remove
  - loses: what the request deletes on another machine
    commands:
      - gh|glab|az|stripe api|rest -X=delete|--method=delete
