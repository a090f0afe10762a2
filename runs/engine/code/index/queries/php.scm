(function_definition name: (_) @name) @function
(method_declaration name: (_) @name body: (_)) @function
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(const_element . (name) @name) @variable
(function_call_expression
  function: (name) @_define
  arguments: (arguments . (argument (_ (string_content) @name)))
  (#eq? @_define "define")) @variable
[(anonymous_function) (arrow_function)] @function
(_
  arguments: (arguments
    . (argument [(string) (encapsed_string)])
    (argument [(anonymous_function) (arrow_function)] @function))) @registration

(namespace_use_clause . (qualified_name) @module alias: (_)? @alias)
(require_expression [(_ (string_content) @everything) (_ (_ (string_content) @everything))])
(require_once_expression [(_ (string_content) @everything) (_ (_ (string_content) @everything))])
(include_expression [(_ (string_content) @everything) (_ (_ (string_content) @everything))])
(include_once_expression [(_ (string_content) @everything) (_ (_ (string_content) @everything))])

[(comment) (text) (string_content) (nowdoc_body) (namespace_use_declaration)] @inert
(namespace_definition name: (_) @inert)
(method_declaration name: (_) @inert)
; A method is passed as 'Class@method' or [Class::class, 'method'].
((string_content) @live (#match? @live "^[A-Z][A-Za-z0-9_\\\\]*@[A-Za-z0-9_]+$"))
(array_creation_expression
  . (array_element_initializer . (class_constant_access_expression) .)
  . (array_element_initializer . (_ (string_content) @live) .) .)
