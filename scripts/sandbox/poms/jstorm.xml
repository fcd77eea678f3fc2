<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jstorm-yarn.sandbox</groupId>
  <artifactId>jstorm</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>The published JStorm runtime.</description>

  <dependencies>
    <dependency>
      <groupId>com.alibaba.jstorm</groupId>
      <artifactId>jstorm-core</artifactId>
      <version>2.2.1</version>
    </dependency>
  </dependencies>
</project>
