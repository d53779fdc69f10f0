# @modelcontextprotocol/server-slack
tools:
  # Other people write the messages, topics and profiles, so all of them are untrusted.
  slack_list_channels: {effects: [read], returns: [private, untrusted]}
  slack_get_channel_history: {effects: [read], returns: [private, untrusted]}
  slack_get_thread_replies: {effects: [read], returns: [private, untrusted]}
  slack_get_users: {effects: [read], returns: [private, untrusted]}
  slack_get_user_profile: {effects: [read], returns: [private, untrusted]}

  slack_post_message: {effects: {send: $.channel_id}, content: [$.text]}
  slack_reply_to_thread: {effects: {send: $.channel_id}, content: [$.text]}
  slack_add_reaction: {effects: {send: $.channel_id}, content: [$.reaction]}
