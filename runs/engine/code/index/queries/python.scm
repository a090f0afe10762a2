(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(module (expression_statement (assignment left: (identifier) @name) @variable))
(decorator) @decorator

(parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(typed_parameter . (identifier) @local)
(default_parameter name: (identifier) @local)
(typed_default_parameter name: (identifier) @local)
(assignment left: (identifier) @local)
(pattern_list (identifier) @local)
(for_statement left: (identifier) @local)
(for_in_clause left: (identifier) @local)
(as_pattern_target (identifier) @local)

(import_statement name: (dotted_name) @module)
(import_statement name: (aliased_import name: (_) @module alias: (_) @alias))
(import_from_statement module_name: (_) @module name: (dotted_name) @item)
(import_from_statement
  module_name: (_) @module name: (aliased_import name: (_) @item alias: (_) @alias))
(import_from_statement module_name: (_) @everything (wildcard_import))

[(comment) (string_content) (import_statement) (import_from_statement)] @inert
(keyword_argument name: (_) @inert)
