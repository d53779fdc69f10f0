# Slack's hosted server, and @modelcontextprotocol/server-slack
server:
  tools: slack_*

tools:
  # Other people write the messages, topics and profiles, so all of them are untrusted.
  ? slack_list_channels slack_get_channel_history slack_get_thread_replies slack_get_users
    slack_get_user_profile slack_read_channel slack_read_thread slack_read_user_profile slack_search_channels
    slack_search_emojis slack_search_public slack_search_public_and_private slack_search_users
  : {effects: [read], content: [$.query], returns: [private, untrusted]}

  slack_post_message slack_reply_to_thread: {effects: {send: $.channel_id}, content: [$.text]}
  slack_send_message slack_schedule_message: {effects: {send: $.channel_id}, content: [$.message]}
  slack_add_reaction: {effects: {send: $.channel_id}, content: [$.reaction]}
  ? slack_create_canvas slack_update_canvas slack_update_list slack_update_list_record
  : {effects: [send], content: [$.*]}
  slack_send_message_draft: {effects: [write], content: [$.*]}  # only the user sees it
