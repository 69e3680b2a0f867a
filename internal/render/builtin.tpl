{{- /*
Every template can include the helpers of this file. They enter no hash, so to change what one
gives changes pods without marking their template as edited. Their names start with "injector.".
*/ -}}
