AWSTemplateFormatVersion: "2010-09-09"
Description: One deployment that waits up to 12 hours for someone to add the record. The Records Needed event and certwait status show it.

Parameters:
  DomainName:
    Type: String
    Default: shop.customer.example
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets in two availability zones.
  SecurityGroups:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: Security groups that let port 443 in.

Resources:
  # A handle works once. For another wait, give it and the condition new logical IDs.
  Handle:
    Type: AWS::CloudFormation::WaitConditionHandle

  Request:
    Type: Custom::CertificateRequest
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      DomainName: !Ref DomainName
      ExternalDns: true
      WaitHandle: !Ref Handle
      WatchFor: 11h # less than the condition's Timeout, so that a failure comes with its diagnosis

  Issued:
    Type: AWS::CloudFormation::WaitCondition
    DependsOn: Request
    Properties:
      Handle: !Ref Handle
      Timeout: "43200"

  Validated:
    Type: Custom::CertificateValidation
    DependsOn: Issued
    Properties:
      ServiceToken: !ImportValue certwait-ServiceToken
      CertificateArn: !GetAtt Request.RequestedCertificateArn
      ExternalDns: true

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
