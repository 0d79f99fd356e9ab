apiVersion: v2
name: hello
description: A web page with one line of text
version: 0.1.0
