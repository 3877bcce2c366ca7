AWSTemplateFormatVersion: "2010-09-09"
Description: A listener for a certificate that someone else made, whether it is issued yet or not. Deleting the stack leaves the certificate alone.

Parameters:
  CertificateArn:
    Type: String
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets in two availability zones.
  SecurityGroups:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: Security groups that let port 443 in.

Resources:
  Validated:
    Type: Custom::CertificateValidation
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      CertificateArn: !Ref CertificateArn

  LoadBalancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Subnets: !Ref Subnets
      SecurityGroups: !Ref SecurityGroups

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref LoadBalancer
      Port: 443
      Protocol: HTTPS
      Certificates:
        - CertificateArn: !Ref Validated
      DefaultActions:
        - Type: fixed-response
          FixedResponseConfig: {StatusCode: "200", ContentType: text/plain, MessageBody: Hello}

Outputs:
  CertificateArn:
    Value: !Ref Validated
