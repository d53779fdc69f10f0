# @playwright/mcp, with its optional capabilities
#
# Most tools answer with a snapshot of the page, which is untrusted. Any click or key can submit a form
# or follow a link, so acting on a page is a fetch whose target is not known.
tools:
  # Moving between pages
  browser_navigate: {effects: {fetch: $.url}, returns: [untrusted]}
  browser_navigate_back: {effects: [fetch], returns: [untrusted]}
  browser_tabs: {effects: {fetch: $.url}, returns: [untrusted]}  # with no URL, its effects are inferred

  # Looking at a page. Those that write can save their answer to an optional `filename`.
  browser_snapshot: {effects: [read, write], returns: [untrusted]}
  browser_take_screenshot: {effects: [read, write], content: [$.element], returns: [untrusted]}
  browser_find: {effects: [read, write], content: [$.text, $.regex], returns: [untrusted]}
  browser_console_messages: {effects: [read, write], returns: [untrusted]}
  browser_network_requests: {effects: [read, write], content: [$.filter], returns: [untrusted]}
  browser_network_request: {effects: [read, write], returns: [private, untrusted]}
  browser_wait_for: {effects: [read], content: [$.text, $.textGone], returns: [untrusted]}
  browser_generate_locator: {effects: [read], content: [$.element], returns: [untrusted]}
  browser_verify_element_visible: {effects: [read], content: [$.accessibleName]}
  browser_verify_list_visible: {effects: [read], content: [$.element, $.items]}
  browser_verify_text_visible: {effects: [read], content: [$.text]}
  browser_verify_value: {effects: [read], content: [$.element, $.value], returns: [untrusted]}

  # Acting on a page
  browser_click: {effects: [fetch], content: [$.element], returns: [untrusted]}
  browser_hover: {effects: [fetch], content: [$.element], returns: [untrusted]}
  browser_drag: {effects: [fetch], content: [$.startElement, $.endElement], returns: [untrusted]}
  browser_press_key: {effects: [fetch], content: [$.key], returns: [untrusted]}
  browser_select_option: {effects: [fetch], content: [$.element, $.values], returns: [untrusted]}
  browser_mouse_click_xy: {effects: [fetch], returns: [untrusted]}
  browser_mouse_down: {effects: [fetch], returns: [untrusted]}
  browser_mouse_drag_xy: {effects: [fetch], returns: [untrusted]}
  browser_mouse_move_xy: {effects: [fetch], returns: [untrusted]}
  browser_mouse_up: {effects: [fetch], returns: [untrusted]}
  browser_mouse_wheel: {effects: [fetch], returns: [untrusted]}

  # Handing text or files to whoever runs the page
  browser_type: {effects: [send], content: [$.element, $.text], returns: [untrusted]}
  browser_fill_form: {effects: [send], content: ["$.fields[*].name", "$.fields[*].value"], returns: [untrusted]}
  browser_handle_dialog: {effects: [send], content: [$.promptText], returns: [untrusted]}
  browser_file_upload: {effects: {read: $.paths, send: null}, returns: [untrusted]}
  browser_drop: {effects: {read: $.paths, send: null}, content: [$.element], returns: [untrusted]}

  # Running script. A mocked response can carry script too.
  browser_evaluate: {effects: [exec, opaque], content: [$.element, $.function], returns: [untrusted]}
  browser_run_code_unsafe: {effects: [exec, opaque], returns: [untrusted]}
  browser_route: {effects: [exec, opaque], content: [$.pattern, $.body]}

  # Cookies and web storage, where sites keep their logins
  browser_cookie_list: {effects: [read], content: [$.path], returns: [secret]}
  browser_cookie_get: {effects: [read], content: [$.name], returns: [secret]}
  browser_cookie_set: {effects: [write], content: [$.name, $.value, $.path]}
  browser_cookie_delete: {effects: [delete], content: [$.name, $.path]}
  browser_cookie_clear: {effects: [delete]}
  browser_localstorage_list: {effects: [read], returns: [private, untrusted]}
  browser_localstorage_get: {effects: [read], content: [$.key], returns: [private, untrusted]}
  browser_localstorage_set: {effects: [write], content: [$.key, $.value]}
  browser_localstorage_delete: {effects: [delete], content: [$.key]}
  browser_localstorage_clear: {effects: [delete]}
  browser_sessionstorage_list: {effects: [read], returns: [private, untrusted]}
  browser_sessionstorage_get: {effects: [read], content: [$.key], returns: [private, untrusted]}
  browser_sessionstorage_set: {effects: [write], content: [$.key, $.value]}
  browser_sessionstorage_delete: {effects: [delete], content: [$.key]}
  browser_sessionstorage_clear: {effects: [delete]}
  browser_storage_state: {effects: {read: null, write: $.filename}}
  browser_set_storage_state: {effects: {read: $.filename, write: null}}

  # Recording
  browser_pdf_save: {effects: {write: $.filename}}
  browser_start_video: {effects: {write: $.filename}}
  browser_stop_video: {effects: [write]}
  browser_video_chapter: {effects: [write], content: [$.title, $.description]}
  browser_video_show_actions: {effects: [write]}
  browser_video_hide_actions: {effects: [write]}
  browser_start_tracing: {effects: [write]}
  browser_stop_tracing: {effects: [write]}
  browser_start_recording: {effects: [write]}
  browser_stop_recording: {effects: [write], returns: [untrusted]}

  # The browser's own state
  browser_get_config: {effects: [read], returns: [private]}
  browser_route_list: {effects: [read]}
  browser_unroute: {effects: [write], content: [$.pattern]}
  browser_network_state_set: {effects: [write]}
  browser_resize: {effects: [write]}
  browser_emulate_media: {effects: [write]}
  browser_highlight: {effects: [write], content: [$.element, $.style]}
  browser_hide_highlight: {effects: [write], content: [$.element]}
  browser_annotate: {effects: [read], returns: [untrusted]}
  browser_resume: {effects: [exec, opaque], returns: [untrusted]}
  browser_close: {effects: [write]}
