(function_declaration name: (_) @name) @function
(method_declaration name: (_) @name) @function @member
(method_declaration
  receiver: (parameter_list
    (parameter_declaration type: [(type_identifier) @owner (pointer_type (type_identifier) @owner)]))
  name: (_) @name) @function
(type_spec name: (_) @name) @class
(func_literal) @function
(call_expression
  arguments: (argument_list . (interpreted_string_literal) (func_literal) @function)) @registration
(source_file (const_declaration (const_spec name: (identifier) @name) @variable))
(source_file (var_declaration (var_spec name: (identifier) @name) @variable))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @variable)))

(parameter_declaration name: (identifier) @local)
(var_spec name: (identifier) @local)
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (identifier) @local))

(import_spec name: (package_identifier)? @alias path: (_ (interpreted_string_literal_content) @module))

[(comment) (interpreted_string_literal) (raw_string_literal) (package_clause) (import_spec)] @inert
(field_declaration name: (_) @inert)
(method_elem name: (_) @inert)
(method_declaration receiver: (_) @inert)
