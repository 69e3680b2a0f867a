# Helm values: pods may run images from these places only.
allowedImages:
- registry.example.com
- example.com/shop
- docker.io/library/nginx
