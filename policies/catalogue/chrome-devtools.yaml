# chrome-devtools-mcp. As with Playwright, a page is untrusted, and acting on it is a fetch of no known target.
server:
  names: "*chrome* *devtools*"
  tools: navigate_page evaluate_script list_console_messages list_network_requests performance_*_trace
  arguments: uid

tools:
  navigate_page new_page:
    - {effects: {fetch: $.url}, returns: [untrusted]}
    - {effects: [fetch], returns: [untrusted]}

  ? list_pages list_console_messages get_console_message list_network_requests get_css_styles
    performance_analyze_insight wait_for
  : {effects: [read], content: [$.text], returns: [untrusted]}
  # These can save their answer to a file.
  ? take_snapshot take_screenshot take_heapsnapshot performance_start_trace performance_stop_trace
    screencast_start
  : - {effects: {read: null, write: $.filePath}, returns: [untrusted]}
    - {effects: [read], returns: [untrusted]}
  get_network_request:
    - {effects: {read: null, write: [$.requestFilePath, $.responseFilePath]}, returns: [private, untrusted]}
    - {effects: [read], returns: [private, untrusted]}
  lighthouse_audit:
    - {effects: {read: null, write: $.outputDirPath}, returns: [untrusted]}
    - {effects: [read], returns: [untrusted]}

  click click_at hover drag press_key: {effects: [fetch], content: [$.key], returns: [untrusted]}
  fill fill_form type_text handle_dialog: {effects: [send], content: [$.*], returns: [untrusted]}
  upload_file: {effects: {read: [$.filePaths, $.filePath], send: null}, returns: [untrusted]}

  ? evaluate_script execute_3p_developer_tool execute_webmcp_tool trigger_extension_action
  : {effects: [exec, opaque], content: [$.function], returns: [untrusted]}
  install_extension: {effects: {read: $.path, admin: null}, grants: true}  # it can read every page

  # The browser's own state
  ? select_page close_page resize_page emulate screencast_stop remove_network_mock reload_extension
    uninstall_extension
  : {effects: [write], returns: [untrusted]}
