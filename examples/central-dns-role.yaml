AWSTemplateFormatVersion: "2010-09-09"
Description: For the account that has the hosted zone. Lets another account's certwait write validation records there, and nothing else.

Parameters:
  ProviderRoleArn:
    Type: String
    Description: The ProviderRoleArn output of the other account's certwait stack.
  HostedZoneId:
    Type: AWS::Route53::HostedZone::Id
  ExternalId:
    Type: String
    Default: certwait
  RoleName:
    Type: String
    Default: certwait-dns

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      RoleName: !Ref RoleName
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              AWS: !Ref ProviderRoleArn
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                sts:ExternalId: !Ref ExternalId
      Policies:
        - PolicyName: validation-records
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: route53:ListHostedZonesByName
                Resource: "*"
              - Effect: Allow
                Action: [route53:GetHostedZone, route53:ListResourceRecordSets]
                Resource: !Sub arn:${AWS::Partition}:route53:::hostedzone/${HostedZoneId}
              - Effect: Allow
                Action: route53:ChangeResourceRecordSets
                Resource: !Sub arn:${AWS::Partition}:route53:::hostedzone/${HostedZoneId}
                Condition:
                  ForAllValues:StringEquals:
                    route53:ChangeResourceRecordSetsRecordTypes: [CNAME]
                    route53:ChangeResourceRecordSetsActions: [UPSERT, DELETE]
                  ForAllValues:StringLike:
                    route53:ChangeResourceRecordSetsNormalizedRecordNames: ["_????????????????????????????????.*"]

Outputs:
  RoleArn:
    Value: !GetAtt Role.Arn
