apiVersion: v2
name: welcome
description: A first chart, to be replaced with yours.
version: 0.1.0
