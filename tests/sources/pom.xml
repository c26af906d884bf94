<!-- The broker that scripts/setup installs for the tests. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ingot</groupId>
  <artifactId>test-broker</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>4.4.0</version>
    </dependency>
  </dependencies>
</project>
