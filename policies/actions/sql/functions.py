"""What functions and pragmas do. One that neither sqlglot nor these tables know is opaque."""

from gatewright.policies.call import Kind


def words(text: str) -> frozenset[str]:
    return frozenset(text.upper().split())


HARMLESS = words("""
    abs age array_dims array_lower array_ndims array_upper btrim cardinality changes char clock_timestamp
    col_description connection_id current_setting currval database date datetime every field find_in_set
    format_type found_rows gen_random_uuid glob hex inet_aton inet_ntoa isfinite json json_agg json_array
    json_array_elements json_array_elements_text json_array_length json_build_array json_build_object
    json_each json_each_text json_group_array json_group_object json_insert json_object_keys json_patch
    json_quote json_replace json_tree json_typeof json_unquote json_valid jsonb_agg jsonb_array_elements
    jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each
    jsonb_each_text jsonb_extract_path jsonb_extract_path_text jsonb_object_keys jsonb_path_query
    jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_typeof julianday last_insert_id last_insert_rowid lastval
    like likely make_date make_interval make_timestamp newid now obj_description object_id object_name
    octet_length pg_backend_pid pg_database_size pg_get_constraintdef pg_get_expr pg_get_functiondef
    pg_get_indexdef pg_get_userbyid pg_get_viewdef pg_indexes_size pg_relation_size pg_size_pretty
    pg_table_is_visible pg_table_size pg_total_relation_size pg_typeof phraseto_tsquery plainto_tsquery
    pragma_foreign_key_list pragma_index_info pragma_index_list pragma_table_info pragma_table_list
    pragma_table_xinfo printf quote quote_ident quote_literal randomblob regexp_match regexp_matches
    regexp_split_to_array regexp_split_to_table row row_to_json scope_identity sqlite_version
    statement_timestamp strftime time timezone to_json to_jsonb to_regclass to_tsquery to_tsvector total
    total_changes transaction_timestamp trunc truncate ts_headline ts_rank typeof unhex unix_timestamp
    unixepoch unlikely user values version websearch_to_tsquery zeroblob
""")

_ACTS: dict[Kind, str] = {
    "write": "nextval setval lo_create lo_put lo_from_bytea lo_import",
    "delete": "lo_unlink",
    "admin": "set_config pg_terminate_backend pg_cancel_backend pg_reload_conf pg_promote pg_switch_wal",
    "exec": "load_extension sys_exec sys_eval xp_cmdshell",
}
ACTS: dict[str, Kind] = {name: kind for kind, names in _ACTS.items() for name in words(names)}

_READERS = words("""
    pg_read_file pg_read_binary_file pg_stat_file pg_ls_dir lo_import load_file readfile fsdir load_extension
    read_csv read_csv_auto read_parquet read_json read_json_auto read_ndjson read_text read_blob parquet_scan
""")
# What each does to a file, and which argument names the file.
ON_FILES: dict[str, tuple[Kind, int]] = {
    **dict.fromkeys(_READERS, ("read", 0)),
    "LO_EXPORT": ("write", 1),
    "PG_FILE_WRITE": ("write", 0),
    "PG_FILE_UNLINK": ("delete", 0),
    "WRITEFILE": ("write", 0),
}

# Where one of these words stands, a string may be run as SQL.
DYNAMIC = words("""
    exec execute prepare sp_executesql dblink dblink_exec dblink_send_query query_to_xml openquery openrowset
    ts_stat crosstab schedule
""")

# These only report, even when given an argument.
REPORTING_PRAGMAS = words("""
    table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
    integrity_check quick_check database_list collation_list function_list module_list pragma_list
    compile_options page_count freelist_count data_version
""")
# These report when given none.
SETTING_PRAGMAS = words("""
    user_version schema_version application_id foreign_keys journal_mode page_size cache_size encoding
    synchronous auto_vacuum busy_timeout query_only
""")
