(function_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(impl_item
  type: [(type_identifier) @owner (generic_type type: (_) @owner)]
  body: (declaration_list (function_item name: (_) @name) @function))
(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(trait_item name: (_) @name) @class
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(attribute_item) @decorator

(parameter pattern: (identifier) @local)
(let_declaration pattern: (identifier) @local)
(closure_parameters (identifier) @local)

(mod_item name: (_) @module !body)
(use_declaration argument: (scoped_identifier path: (_) @module name: (_) @item))
(use_declaration
  argument: (use_as_clause path: (scoped_identifier path: (_) @module name: (_) @item) alias: (_) @alias))
(use_declaration
  argument: (scoped_use_list
    path: (_) @module
    list: (use_list [(identifier) @item (use_as_clause path: (identifier) @item alias: (_) @alias)])))
(use_declaration argument: (use_wildcard (_) @everything))

[(line_comment) (block_comment) (string_content) (use_declaration)] @inert
(field_declaration name: (_) @inert)
(function_signature_item name: (_) @inert)
