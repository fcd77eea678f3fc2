<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>jstorm-yarn.sandbox</groupId>
  <artifactId>kdc</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>The class path of a Kerberos KDC.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-minikdc</artifactId>
      <version>3.5.0</version>
    </dependency>
  </dependencies>
</project>
